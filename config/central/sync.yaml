farm: oakfield
device: central
data_dir: /home/penside
broker:
  host: mosquitto
  username: sync
  password_env: BROKER_PASSWORD
graph:
  uri: bolt://neo4j:7687
  username: neo4j
  password_env: GRAPH_PASSWORD
