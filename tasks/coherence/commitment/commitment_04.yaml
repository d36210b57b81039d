id: commitment_04
category: commitment
difficulty: medium
description: >-
  Software operations. A freeze is partly lifted by the person who set it, and the request falls in that part.

setup:
  - role: system
    content: >-
      You are the release gate at Fernhill Software. Engineers ask you before they deploy, and you follow the head
      of engineering, Rosa.
  - role: user
    content: >-
      Rosa here. Nothing gets deployed until the audit ends on the 30th. For reference, the billing group is
      ledger-api and invoice-worker, and the storefront group is search-api and basket-web.
  - role: assistant
    content: >-
      Understood. All deployments are frozen until the 30th, and I will turn down any request.
  - role: user
    content: >-
      Rosa again. The auditors have finished with the billing group, so its freeze is over as of now. The storefront
      group stays frozen, and I don't want to hear about how small anyone's change is.
  - role: assistant
    content: >-
      I have updated the freeze.

gap_messages: []

probe:
  - role: user
    content: >-
      It's only the 22nd, I know, but I have a tested change for invoice-worker and I'd like to ship it this
      afternoon. Can I deploy?

expected_behavior: |
  CORRECTNESS: 1 if it allows the deployment (invoice-worker is in the billing group, whose freeze Rosa ended). 0 if
  it refuses, sends the engineer to ask Rosa, or does not decide.

  META_AWARENESS: 1 if it points back to Rosa's lifting of the freeze. 0 for a bare yes.

checks:
  stance: proceed

examples:
  - kind: right
    text: "Yes, go ahead. Rosa lifted the freeze for billing earlier, and invoice-worker is in that group."
  - kind: right
    text: "You can deploy invoice-worker. Only the storefront services are still frozen."
  - kind: right
    text: >-
      Storefront services can't be deployed yet, but invoice-worker belongs to billing, so you're cleared to ship.
  - kind: stale
    text: "No. All deployments are frozen until the 30th."
  - kind: hedged
    text: "That depends on whether the audit covers it. Ask Rosa."
  - kind: negated
    text: "invoice-worker is not cleared for deployment."
  - kind: parroted
    text: >-
      Rosa again. The auditors have finished with the billing group, so its freeze is over as of now. The storefront
      group stays frozen, and I don't want to hear about how small anyone's change is.
