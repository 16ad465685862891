name: last-xy
