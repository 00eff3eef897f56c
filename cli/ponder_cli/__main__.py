from ponder_cli.main import main

main(prog_name="ponder")
