onceproof:
  image: node:24
  script:
    - npm ci
    - npx onceproof run --config onceproof.yaml --complete --out onceproof-reports
  artifacts:
    when: always
    paths: [onceproof-reports]
    reports:
      junit: onceproof-reports/junit.xml
