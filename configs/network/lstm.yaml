# A memory: a long short-term memory.
name: lstm
width: 192      # of the embedding, the memory and the dense layers
layers: 1       # dense layers after the memory
gate_bias: 5.5  # the forget gates' biases begin at this; higher remembers longer
