# Incidents and maintenance for the status page: see docs/notices.md. An edit needs kubectl apply, but no rollout.
#
# - id: api-errors
#   title: Errors on the API
#   updates:
#     - {at: 2026-12-06T09:15:00Z, status: investigating, text: We are looking into it.}
