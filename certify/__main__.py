from certify.cli.main import main

main()
