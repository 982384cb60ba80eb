"""From a CuTe DSL program to launches for the PTX machine. These modules import the DSL.

| module | job |
|---|---|
| capture | steps in where the DSL compiles and calls. Every patch is here |
| source | which line of the author's is being traced, and what it names |
| cuda_runtime | what the compiled host code calls in place of CUDA: it notes each launch |
| shared_arrays | where the compiler puts each shared array, and which lines use it |
| cache | compiled programs, in memory and on disk |
| arguments | torch's tensors in the forms that a launcher takes |
| memory | finds the tensors behind a call's arguments |
"""
