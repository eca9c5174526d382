# Written by envs/pin.py from pyproject.toml.
channels:
  - conda-forge
dependencies:
  - python=3.13
  - pip
  - pip:
      - contourpy==1.4.0
      - cycler==0.12.1
      - fonttools==4.69.1
      - jinja2==3.1.6
      - kiwisolver==1.5.1
      - markdown-it-py==4.4.0
      - markupsafe==3.0.4
      - matplotlib==3.11.2
      - mdurl==0.1.2
      - numpy==2.6.0
      - packaging==26.4
      - pandas==3.1.2
      - pillow==13.1.0
      - pyparsing==3.3.4
      - python-dateutil==4.0.0
      - pyyaml==6.0.5
      - scipy==1.18.1
      - tzdata==2026.6
