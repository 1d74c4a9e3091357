from firsthand.cli.main import main

main()
