# A memory: a long short-term memory.
name: lstm
width: 128
layers: 2       # dense layers after the memory
gate_bias: 5.0  # the forget gates' biases begin spread from 0 to this; higher remembers longer
