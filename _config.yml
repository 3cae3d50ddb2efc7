title: Mind the Gaps
author: the semgaps contributors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [".*", _build, benchmarks, lib, params, runs, tests, book/claims, book/tasks]

# Set the address of the book's public repository to give each notebook a launch button.
repository:
  url: ""  # such as https://github.com/NAME/semgaps
  branch: main

launch_buttons:
  notebook_interface: jupyterlab
  binderhub_url: https://mybinder.org
  jupyterhub_url: ""  # your institution's hub

html:
  baseurl: ""  # where the site is published; downloaded notebooks link to its pages

execute:
  execute_notebooks: "off"  # `semgaps build` runs them first, with papermill

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]

sphinx:
  extra_extensions:
    - sphinx_exercise
    - sphinxcontrib.bibtex
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - semgaps.report.sphinx
  recursive_update: true
  config:
    bibtex_bibfiles: [book/references.bib]
    bibtex_cite_id: "{key}-{bibliography_count}"
    # Each page links its first use of a term to the glossary. These words have other meanings too.
    glossary_unlinked_terms: [Cell, Construct, Complete data, Replication]
    html_math_renderer: mathml
    myst_heading_anchors: 3
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    # In a block with prompts, copy only the commands.
    copybutton_prompt_text: '>>> |\.\.\. |\$ '
    copybutton_prompt_is_regexp: true
    copybutton_line_continuation_character: \
    autodoc_typehints: none
    # These keep an entry that names several parameters or attributes in one piece.
    napoleon_use_param: false
    napoleon_custom_sections: [[Attributes, params_style]]
    napoleon_preprocess_types: true
    napoleon_use_rtype: false
    html_context: {default_mode: auto}
    html_theme_options:
      navbar_persistent: []
