AllCops:
  TargetRubyVersion: 3.1
  NewCops: enable
  SuggestExtensions: false

Style/StringLiterals:
  EnforcedStyle: double_quotes

Style/HashSyntax:
  EnforcedShorthandSyntax: never

Naming/BlockForwarding:
  EnforcedStyle: explicit

# Whoever may write a cache is trusted with everything in it.
Security/MarshalLoad:
  Enabled: false

# It takes a cache's fetch for Hash's.
Style/RedundantFetchBlock:
  Enabled: false

# mkmf is set up through globals.
Style/GlobalVars:
  Exclude: [src/bindings/ruby/ext/extconf.rb]

# A test is one story, however many steps it has.
Metrics:
  Exclude: [tests/**/*]

Style/Documentation:
  Exclude: [tests/**/*]
