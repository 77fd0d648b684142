from hn_cli import main

main()
