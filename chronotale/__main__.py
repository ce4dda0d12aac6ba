from chronotale.cli import main

main()
