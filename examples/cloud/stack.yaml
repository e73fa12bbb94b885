heat_template_version: wallaby
description: A queue on AWS, and a note about it in a second cloud.

resources:
  queue:
    type: AWS::SQS::Queue
  note:
    type: Folders::Note
    properties:
      text: {get_attr: [queue, Arn]}

outputs:
  path:
    value: {get_attr: [note, path]}
