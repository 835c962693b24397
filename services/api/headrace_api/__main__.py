from headrace_api.service import main

main()
