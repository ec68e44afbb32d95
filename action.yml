name: mpimux matrix
description: Builds an MPI program once, and runs it on every MPI. For Ubuntu runners.

inputs:
  build:
    description: Shell commands that build the program, with mpimux's mpicc first on PATH
    default: ""
  run:
    description: The program and its arguments, as a shell reads them
    required: true
  ranks:
    description: The numbers of ranks, comma-separated
    default: "2"
  back-ends:
    description: The MPIs, comma-separated. By default all that are installed, which include MPICH and Open MPI.
    default: ""
  timeout:
    description: Seconds for each run
    default: "300"
  junit:
    description: The file for the results
    default: mpimux-results.xml
  prefix:
    description: An installation of mpimux, such as the unpacked tarball. By default mpimux is built from source.
    default: ""

runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/github-action"'
      env:
        INPUT_BUILD: ${{ inputs.build }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_RANKS: ${{ inputs.ranks }}
        INPUT_BACK_ENDS: ${{ inputs.back-ends }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_JUNIT: ${{ inputs.junit }}
        INPUT_PREFIX: ${{ inputs.prefix }}
