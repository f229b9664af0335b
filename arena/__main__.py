from arena._cli.main import main

main()
