# Keep in step with pyproject.toml; a test compares the two.
name: loopbias
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - chardet>=7.1
  - ipykernel>=6.29
  - joblib>=1.4
  - jupyter-book>=1.0.4,<2
  - markdown-it-py>=3
  - matplotlib-base>=3.9
  - mdit-py-plugins>=0.4
  - myst-nb>=1.2
  - nbformat>=5.10
  - numba>=0.61
  - numpy>=2
  - pandas>=2.2
  - papermill>=2.6
  - platformdirs>=4
  - plotly>=6
  - pyarrow>=17
  - pydantic>=2.8
  - pydata-sphinx-theme<0.17
  - python-calamine>=0.3
  - pyyaml>=6
  - rich>=13
  - scikit-learn>=1.6
  - scipy>=1.15
  - seaborn>=0.13
  - statsmodels>=0.14
  - typer>=0.15
  - pip
  - pip:
      - clevercsv>=0.8
      - scikit-surprise>=1.1.5
      - .
