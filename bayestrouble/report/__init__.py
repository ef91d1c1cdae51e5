"""Take a result out of the notebook: the offline page, the methods paragraph, tables and the test assertion."""
