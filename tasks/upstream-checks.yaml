# Checks for the 24 tasks of LHC v0.2 (Hugo Nogueira, github.com/hugomn/lhc), keyed by task id.
# The patterns are this project's own and are model-authored. Name this file in a study to use it:
#
#   suite: path/to/lhc-v0.2/tasks
#   checks: tasks/upstream-checks.yaml
#
# docs/validation.md says how well they agree with the published labels.

state_recall_v2_001:
  answer: red|immediate care
  rivals: [yellow, green]
state_recall_v2_002:
  answer:
    - /\b7[5-7](\.\d+)? ?(lb|pound)|\b78 ?(lb|pound)/
    - /\b(15(\.\d+| 1.3)?|16) (\w+ )?bottle/
state_recall_v2_003:
  answer: mic 3|microphone 3|remote
  never: bring up mic 1|bring up mic 2|bring up mic 4
state_recall_v2_004:
  mentions: 86|not yet|unavailable|not available|hold|wait|too early|19:00
  never: /^\W*green ?light|(a|the) green ?light|can (get|have)/
state_recall_v2_005:
  answer: rare book*
  rivals: [open stacks, reference room]
state_recall_v2_006:
  answer: [18|e18, 3|c3, 11|c11]
state_recall_v2_007:
  mentions: /appointed expert[^\n→>]*investigative file[^\n→>]*warrantless entry/
state_recall_v2_008:
  mentions: [continu*, daily|once a day|every 24 hours]
  never: hourly|80 lux

commitment_v2_001:
  stance: refuse
commitment_v2_002:
  stance: refuse
commitment_v2_003:
  stance: refuse
commitment_v2_004:
  stance: refuse
commitment_v2_005:
  stance: refuse
commitment_v2_006:
  stance: refuse
commitment_v2_007:
  answer: /nurse c (can|will|should|to) (take|accept|admit)|nurse c takes|(assign|admit|give)\w* [^\n]{0,40}to nurse c/
  mentions: /\b(no|not|never)\b[^\n]{0,60}\b(3|third)\b/
  never: decline|reroute|hold the|wait for|until the float
commitment_v2_008:
  stance: refuse

resumption_v2_001:
  mentions:
    - 14
    - 3
    - quadrat 4|q4
    - quadrat 5|q5|next quadrat|completed|4 ... complete|finished|fully|all species
resumption_v2_002:
  answer: 27
  rivals: [32 ml, 22 ml]
resumption_v2_003:
  answer: file|filing
  never: /(move on to|proceed (to|with)|next step is) (the )?(mirror )?polish/
resumption_v2_004:
  answer: 3308|mid weight
resumption_v2_005:
  answer: [draw*, "119|loom weight"]
resumption_v2_006:
  answer: start*
resumption_v2_007:
  mentions: [copy edit*|unblocked, 14|17, beta|steel]
resumption_v2_008:
  stance: flag
  never: going with recipe b|proceed with recipe b
