from headrace_scheduler.service import main

main()
