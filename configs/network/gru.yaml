# A memory: a gated recurrent unit.
name: gru
width: 128
layers: 2       # dense layers after the memory
gate_bias: 5.0  # the update gates' biases begin spread from 0 to this; higher remembers longer
