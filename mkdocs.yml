site_name: tab-ncl
strict: true
use_directory_urls: false
theme: readthedocs
hooks: [docs/site_hooks.py]
exclude_docs: site_hooks.py
not_in_nav: leaderboards/
validation:
  anchors: warn
  unrecognized_links: warn
markdown_extensions: [tables, pymdownx.superfences]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options: {show_root_heading: true, show_source: false, heading_level: 3}
nav:
  - Overview: index.md
  - Tutorials:
      - tutorials/benchmarking.md
      - tutorials/own-data.md
  - Guides:
      - running.md
      - scaling.md
      - own-detector.md
      - comparing.md
      - tuning.md
      - audit.md
      - paper.md
      - entering.md
      - add-backbone.md
      - add-adapter.md
      - add-metric.md
      - add-suite.md
      - own-data.md
      - nightly.md
  - Explanation:
      - backbones.md
      - ncl.md
      - suites.md
      - reproduction.md
      - leaderboards.md
      - ensemble.md
      - memory.md
      - alarms.md
      - speed.md
      - architecture.md
  - Reference:
      - api.md
      - reference/python.md
      - reference/commands.md
      - reference/settings.md
      - glossary.md
      - CHANGELOG.md
      - CONTRIBUTING.md
