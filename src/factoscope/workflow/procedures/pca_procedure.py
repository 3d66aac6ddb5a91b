"""PCA takes the numbers, or a correlation matrix."""

from factoscope.workflow.procedure import Procedure


class PCAProcedure(Procedure):
    name, estimator = "pca", "PCA"
    expects_one_scale = True
