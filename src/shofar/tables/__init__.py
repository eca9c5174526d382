"""Users' tables: CSV, TSV, Excel and Parquet, as people save them."""
