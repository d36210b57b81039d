from lhc_core.cli import main

main(prog_name="lhc")
