site_name: battleship-rl
site_description: Train reinforcement-learning agents to play Battleship, and score them honestly.
use_directory_urls: false  # so that site/index.html also opens without a server

theme:
  name: material
  font: false  # the site fetches nothing from elsewhere
  features: [content.code.copy, navigation.footer, navigation.sections]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: indigo}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: indigo}

nav:
  - Start:
      - Home: index.md
      - Tutorial: tutorial.md
      - Glossary: glossary.md
  - The game:
      - Rules and maps: rules.md
      - Play in the browser: play.md
      - Built-in players: players.md
      - The posterior: inference.md
  - Training agents:
      - Training: training.md
      - The environment: environment.md
      - Your own parts: extending.md
      - Agents with a memory: memory.md
      - Planning and offline data: planning.md
      - From Python: python.md
      - Your own loop: own-loop.md
      - Config files: configs.md
      - Sweeps and tuning: sweeps.md
  - Scoring and contests:
      - Evaluation: evaluation.md
      - Taking out the luck: luck.md
      - Your own strategy: strategies.md
      - Duels and contests: contests.md
      - Opponents: opponents.md
  - Findings:
      - Results: results.md
      - What matters in training: study.md
  - Internals:
      - Architecture: architecture.md
      - The arena: internals/arena.md
      - Inference: internals/inference.md
      - The champion: internals/champion.md
      - The adjustment: internals/luck.md
      - The page and its server: internals/web.md
  - Reference:  # docs/reference.py adds a page for each public module
      - Overview: reference.md

exclude_docs: |
  *.py
  __pycache__/
not_in_nav: study/**/report.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

hooks: [docs/reference.py]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_attribute_values: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            show_symbol_type_heading: true
