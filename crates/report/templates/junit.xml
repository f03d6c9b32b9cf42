<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="pi-eval" tests="{{ self.total() }}" failures="{{ self.count("failure") }}" errors="{{ self.count("error") }}">
{%- for suite in self.0 %}
  <testsuite name="{{ suite.name }}" tests="{{ suite.cases.len() }}" failures="{{ suite.count("failure") }}" errors="{{ suite.count("error") }}" skipped="{{ suite.count("skipped") }}">
  {%- for case in suite.cases %}
    <testcase name="{{ case.name }}" classname="{{ suite.name }}"
    {%- if let Some(ms) = case.latency_ms %} time="{{ ms / 1000 }}.{{ "{:03}"|format(ms % 1000) }}"{% endif -%}
    {%- if let Some(fault) = case.fault -%}
      ><{{ fault }} message="{{ case.message }}">{{ case.body }}</{{ fault }}></testcase>
    {%- else if case.body.is_empty() -%}
      />
    {%- else -%}
      ><system-out>{{ case.body }}</system-out></testcase>
    {%- endif -%}
  {%- endfor %}
  </testsuite>
{%- endfor %}
</testsuites>
