from headrace_cli.main import main

main()
