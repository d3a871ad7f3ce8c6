- header: Products
  description: This is a demo. The company, its products and their outages are invented.
  query: avg by (instance) (avg_over_time(probe_success{job="public-health", instance!=""}[1d]))
  minOutage: 3m
  rows:
    - {name: "https://www.example.com", title: Website, link: "https://www.example.com"}
    - {name: "https://api.example.com", title: API, description: REST and webhooks, target: 0.9995}
    - {name: "https://auth.example.com", title: Sign-in}
    - {name: "https://git.example.com", title: Git hosting}
    - {name: "https://search.example.com", title: Search}
    - {name: "https://mail.example.com", title: Email delivery}
    - {name: "https://cdn.example.com", title: Downloads}
    - {name: "https://docs.example.com", title: Documentation}
- header: Frankfurt servers
  description: Each product runs on several of these
  query: avg by (node) (avg_over_time(up{job="node-exporter", node!=""}[1d]))
  affectsStatus: false
