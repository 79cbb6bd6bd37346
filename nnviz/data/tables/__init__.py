"""The user's own tables, read in one direction.

1. `cells`: the text in each cell, from `text` or from `workbooks`.
2. `layout`: where among those cells the table is.
3. `columns`: what each column holds, judged by all of its cells.
4. `roles`: what each column is for.
5. `table_task`: the task. A sequence's values are placed on a `timeline`.

`reading` takes these steps, and lets the user correct each. `new_rows` reads rows to predict.
`in_memory` starts at step 3, with the columns that `python_data` finds in lists and DataFrames.
"""
