from finloom.cli.main import main

main()
