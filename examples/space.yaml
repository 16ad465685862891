# battleship tune space=examples/space.yaml out=tuning steps=100000
agent.learning_rate: {low: 0.002, high: 0.05, log: true}
agent.gamma: {low: 0.0, high: 0.9}
network.layers: {low: 1, high: 3}
obs: [deduced, ships]
