"""From a CuTe DSL program to launches for the PTX machine.

| module | job |
|---|---|
| capture | steps in where the DSL traces, compiles and calls. Every patch is here |
| source | which line of the author's is being traced, and what it names |
| shared_arrays | where the compiler puts each shared array, and which lines use it |
| lowering, cache | keeps the PTX, and links the launcher to `cuda_runtime` |
| cuda_runtime | what the compiled launcher calls in place of CUDA: it queues each launch |
| calls, memory | finds the tensors behind a call's arguments, and runs the queue |
| arguments | torch's tensors in the forms that a launcher takes |
"""
