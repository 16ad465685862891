# A memory: causal attention over the game's steps.
name: transformer
width: 192      # of the embedding, the memory and the dense layers
layers: 1       # dense layers after the memory
context: 0      # how many earlier steps it sees; 0 is one for each cell
