# The central side of a farm: a broker, sync and Neo4j. docs/install.md says how to set it up.
name: penside

services:
  mosquitto:
    image: eclipse-mosquitto:2
    restart: unless-stopped
    ports: ["1883:1883"]
    volumes:
      - ./mosquitto.conf:/mosquitto/config/mosquitto.conf:ro
      - ../mosquitto.conf:/mosquitto/penside/penside.conf:ro
      - queues:/mosquitto/data
      - ./private/mosquitto:/etc/mosquitto:ro

  # Neo4j would restart for ever on a password that it rejects, with the reason only in its log.
  check-password:
    image: neo4j:5
    environment:
      GRAPH_PASSWORD: ${GRAPH_PASSWORD:?put it in .env}
    entrypoint:
      - sh
      - -c
      - |
        case "$$GRAPH_PASSWORD" in */*) ;; ????????*) exit 0 ;; esac
        echo "GRAPH_PASSWORD in .env needs at least 8 characters, and no slash." >&2
        exit 1

  neo4j:
    image: neo4j:5
    depends_on:
      check-password: {condition: service_completed_successfully}
    restart: unless-stopped
    ports: ["127.0.0.1:7474:7474", "127.0.0.1:7687:7687"]
    environment:
      NEO4J_AUTH: neo4j/${GRAPH_PASSWORD:?put it in .env}
    volumes:
      - graph:/data

  sync:
    build:
      context: ../..
      dockerfile: config/central/Dockerfile
    restart: unless-stopped
    depends_on: [mosquitto, neo4j]
    environment:
      BROKER_PASSWORD: ${BROKER_PASSWORD:?put it in .env}
      GRAPH_PASSWORD: ${GRAPH_PASSWORD:?put it in .env}
    volumes:
      - ./sync.yaml:/etc/penside.yaml:ro

volumes:
  graph:
  queues:
