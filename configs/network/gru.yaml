# A memory: a gated recurrent unit.
name: gru
width: 192      # of the embedding, the memory and the dense layers
layers: 1       # dense layers after the memory
gate_bias: 5.5  # the update gates' biases begin at this; higher remembers longer
