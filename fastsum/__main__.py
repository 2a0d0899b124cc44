from fastsum.cli import main

main()
