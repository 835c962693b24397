from headrace_worker.service import main

main()
