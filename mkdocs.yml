site_name: factoscope
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
markdown_extensions: [pymdownx.superfences, tables, toc]
exclude_docs: "*.py"
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: null
            extensions: [docs/docstrings.py]
            filters: ["!^_"]
            inherited_members: true
            heading_level: 3
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
nav:
  - Which method?: index.md
  - Tutorial: tutorial.md
  - Methods:
      - pca.md
      - ca.md
      - mca.md
      - famd.md
      - mfa.md
      - discriminant.md
      - constraints.md
      - distances.md
      - factor-analysis.md
      - confirmatory.md
      - clustering.md
      - exact.md
  - Results:
      - reading-results.md
      - figures.md
      - report.md
  - Data:
      - files.md
      - awkward-data.md
      - large-data.md
  - Reference:
      - glossary.md
      - command-line.md
      - coming-from.md
      - api.md
      - model-format.md
      - benchmarks.md
      - architecture.md
