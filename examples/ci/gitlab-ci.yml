# Copy to .gitlab-ci.yml, and set MODEL_API_KEY as a masked CI/CD variable.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"

variables:
  PI_EVAL_TAG: v0.1.0

default:
  image: rust:1.95
  cache:
    key: pi-eval-$PI_EVAL_TAG
    paths: [.tools]
    when: always
  before_script:
    - export PATH="$CI_PROJECT_DIR/.tools/bin:$PATH"
    - command -v pi-eval || cargo install --locked --git https://github.com/OWNER/pi-eval --tag "$PI_EVAL_TAG" --root .tools pi-eval

# Fails if a task is faulty, or if the config does not run as labelled.
preflight:
  script:
    - pi-eval validate --output pi-eval-report/validate.xml
    - pi-eval preflight candidate --output pi-eval-report/preflight.xml
  artifacts:
    when: always
    reports:
      junit: pi-eval-report/*.xml

# Fails if the candidate is found to be worse than the stored baseline.
gate:
  needs:
    - job: preflight
      artifacts: false
  script:
    - >-
      pi-eval compare candidate baseline --fail-if-worse candidate
      --output pi-eval-report/report.html --output pi-eval-report/report.xml
  artifacts:
    when: always
    expose_as: pi-eval report
    paths: [pi-eval-report/report.html]
    reports:
      junit: pi-eval-report/report.xml
