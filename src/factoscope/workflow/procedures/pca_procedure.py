"""PCA takes the numbers, or a correlation matrix."""

from factoscope.workflow.procedure import Procedure


class PCAProcedure(Procedure):
    name = "pca"
    expects_one_scale = True


class RobustProcedure(PCAProcedure):
    name = "robust_pca"
    needs_memory = True
