from sumout.cli import main

main()
