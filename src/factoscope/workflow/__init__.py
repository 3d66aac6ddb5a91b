"""From a file or a frame to a finished analysis. `fs.analyze` and every command take the same steps.

    input_table     the rows, and what each column holds
    table_checks    what is refused or set aside before any analysis
    column_roles    active, supplementary, weights, left out
    steps           these in order, then the model and the clusters, which make a `study`
    outputs         tables, figures, the model file and the report

What is particular to a method is in its own file of `procedures/`. No other file names one, but
`method_choice`, which picks one for `analyze`.
"""
