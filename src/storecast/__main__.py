from storecast.cli import main

main(prog_name="storecast")
