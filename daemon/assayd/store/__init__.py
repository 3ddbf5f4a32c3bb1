"""The station's one SQLite file. Each module holds the queries of one table or two."""
