"""PCA, correspondence analysis and classification, in fractions and radicals."""
