"""The user's own tables, read in one direction.

1. `cells`: the text in each cell, from `text` (with `separators`) or from `workbooks`.
2. `layout`: where among those cells the table is, under its `header` and without its `totals`.
3. `columns`: what each column holds, judged by all of its cells, and in which `notations`.
4. `table`: what is done with each column. The first guess is in `roles`.
5. `table_task`: the task. A sequence's values are placed on a `timeline`.

`reading` takes these steps, and lets the user correct each. `new_rows` reads rows to predict.
`in_memory` starts at step 3, with the columns that `python_data` finds in lists and DataFrames.
"""
