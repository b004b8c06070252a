"""A pandas job: parses, joins, groups and formats a table."""
import io

import numpy as np
import pandas as pd

random = np.random.default_rng(1)
ROWS = 40000
text = pd.DataFrame({"shop": random.integers(300, size=ROWS), "price": random.random(ROWS) * 90,
                     "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(365, size=ROWS), "D")}).to_csv()
sales = pd.read_csv(io.StringIO(text), parse_dates=["day"])
shops = pd.DataFrame({"shop": range(300), "town": [f"town {i % 17}" for i in range(300)]})
joined = sales.merge(shops)
joined.groupby("shop")[["day", "price"]].apply(lambda shop: shop.set_index("day").resample("ME").sum().describe())
joined.pivot_table("price", "town", joined.day.dt.month).to_string()
joined.head(5000).apply(lambda row: row.town.upper() + str(row.shop), axis=1)
