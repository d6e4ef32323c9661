name: g
interval: 1m
limit: 9
query_offset: 1m
source_tenants:
    - a
    - b
rules:
    - record: x
      expr: |-
        1
        # provider-slo:v1 key=RuleGroup~ns/a live=7fgsdmxb3g set=interval~1m set=limit~9 set=queryOffset~1m set=sourceTenants~a%7Cb of=RuleGroup~ns~a hold.7fgsdmxb3g=eu~7f7c7bkinm~tro8w0 hold.plczfl3kxg=us~l7eqvmzvpa~tro8w0 of=RuleGroup~ns~stranger wait=ap~3clmvk7gkc~tro8w0
    - alert: Down
      expr: |-
        up == 0
        # provider-slo:v1 key=RuleGroup~ns/a
      for: 1m
      labels:
        a: "2"
        b: "1"
      annotations:
        c: "3"
    - record: a
      expr: |-
        1 * up{cluster=~"eu|us"}
        # provider-slo:v1 key=SLO~slo fold=cluster~mharyi2y6d live=mharyi2y6d of=RuleGroup~ns~slo hold.mharyi2y6d=eu~prnmm5wdhd~tro8w0,us~fp2he5lptt~tro8w0
    - record: b
      expr: |-
        (label_replace(vector(1), "cluster", "eu", "", "") or label_replace(vector(1), "cluster", "us", "", "")) * 1
        # provider-slo:v1 key=SLO~slo fold=cluster~mharyi2y6d
    - record: a
      expr: |-
        2 * up{cluster="ap"}
        # provider-slo:v1 key=SLO~slo fold=cluster~cnomyaui7l live=cnomyaui7l of=RuleGroup~ns~slo hold.cnomyaui7l=ap~rqivckr2rt~tro8w0
    - record: b
      expr: |-
        (label_replace(vector(1), "cluster", "ap", "", "")) * 2
        # provider-slo:v1 key=SLO~slo fold=cluster~cnomyaui7l
