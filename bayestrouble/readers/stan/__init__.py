"""Stan's CSV files, as CmdStan and RStan write them."""
