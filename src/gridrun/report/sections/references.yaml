# Each citation, as the methods give it, and its reference.
Bolck et al., 2004: >-
  Bolck, A., Croon, M., & Hagenaars, J. (2004). Estimating latent structure models with categorical
  variables: One-step versus three-step estimators. Political Analysis, 12(1), 3–27.
Breiman et al., 1984: >-
  Breiman, L., Friedman, J. H., Olshen, R. A., & Stone, C. J. (1984). Classification and regression
  trees. Wadsworth.
Caliński and Harabasz, 1974: >-
  Caliński, T., & Harabasz, J. (1974). A dendrite method for cluster analysis. Communications in
  Statistics, 3(1), 1–27.
Campello et al., 2013: >-
  Campello, R. J. G. B., Moulavi, D., & Sander, J. (2013). Density-based clustering based on
  hierarchical density estimates. In Advances in knowledge discovery and data mining (pp. 160–172).
  Springer.
Cox, 1958: >-
  Cox, D. R. (1958). The regression analysis of binary sequences. Journal of the Royal Statistical
  Society B, 20(2), 215–242.
Cronbach, 1951: >-
  Cronbach, L. J. (1951). Coefficient alpha and the internal structure of tests. Psychometrika,
  16(3), 297–334.
Davies and Bouldin, 1979: >-
  Davies, D. L., & Bouldin, D. W. (1979). A cluster separation measure. IEEE Transactions on Pattern
  Analysis and Machine Intelligence, 1(2), 224–227.
DeLong et al., 1988: >-
  DeLong, E. R., DeLong, D. M., & Clarke-Pearson, D. L. (1988). Comparing the areas under two or
  more correlated receiver operating characteristic curves: A nonparametric approach. Biometrics,
  44(3), 837–845.
Friedman, 2001: >-
  Friedman, J. H. (2001). Greedy function approximation: A gradient boosting machine. Annals of
  Statistics, 29(5), 1189–1232.
Gelman, 2008: >-
  Gelman, A. (2008). Scaling regression inputs by dividing by two standard deviations. Statistics in
  Medicine, 27(15), 2865–2873.
Goodman, 1974: >-
  Goodman, L. A. (1974). Exploratory latent structure analysis using both identifiable and
  unidentifiable models. Biometrika, 61(2), 215–231.
Gower, 1971: >-
  Gower, J. C. (1971). A general coefficient of similarity and some of its properties. Biometrics,
  27(4), 857–871.
Greenacre, 2017: >-
  Greenacre, M. (2017). Correspondence analysis in practice (3rd ed.). CRC Press.
Hartigan, 1975: >-
  Hartigan, J. A. (1975). Clustering algorithms. Wiley.
Hennig, 2007: >-
  Hennig, C. (2007). Cluster-wise assessment of cluster stability. Computational Statistics & Data
  Analysis, 52(1), 258–271.
Hennig and Lin, 2015: >-
  Hennig, C., & Lin, C.-J. (2015). Flexible parametric bootstrap for testing homogeneity against
  clustering and assessing the number of clusters. Statistics and Computing, 25(4), 821–833.
Holm, 1979: >-
  Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of
  Statistics, 6(2), 65–70.
Huang, 1998: >-
  Huang, Z. (1998). Extensions to the k-means algorithm for clustering large data sets with
  categorical values. Data Mining and Knowledge Discovery, 2(3), 283–304.
Jolliffe, 2002: >-
  Jolliffe, I. T. (2002). Principal component analysis (2nd ed.). Springer.
Lance and Williams, 1967: >-
  Lance, G. N., & Williams, W. T. (1967). A general theory of classificatory sorting strategies: 1.
  Hierarchical systems. The Computer Journal, 9(4), 373–380.
Lazarsfeld and Henry, 1968: >-
  Lazarsfeld, P. F., & Henry, N. W. (1968). Latent structure analysis. Houghton Mifflin.
Lloyd, 1982: >-
  Lloyd, S. P. (1982). Least squares quantization in PCM. IEEE Transactions on Information Theory,
  28(2), 129–137.
McLachlan and Peel, 2000: >-
  McLachlan, G., & Peel, D. (2000). Finite mixture models. Wiley.
Newcombe, 2006: >-
  Newcombe, R. G. (2006). Confidence intervals for an effect size measure based on the Mann-Whitney
  statistic. Part 2: Asymptotic methods and evaluation. Statistics in Medicine, 25(4), 559–573.
Quinlan, 1986: >-
  Quinlan, J. R. (1986). Induction of decision trees. Machine Learning, 1(1), 81–106.
Rao and Scott, 1984: >-
  Rao, J. N. K., & Scott, A. J. (1984). On chi-squared tests for multiway contingency tables with
  cell proportions estimated from survey data. Annals of Statistics, 12(1), 46–60.
Rousseeuw, 1987: >-
  Rousseeuw, P. J. (1987). Silhouettes: A graphical aid to the interpretation and validation of
  cluster analysis. Journal of Computational and Applied Mathematics, 20, 53–65.
Rubin, 1987: >-
  Rubin, D. B. (1987). Multiple imputation for nonresponse in surveys. Wiley.
Salton and Buckley, 1988: >-
  Salton, G., & Buckley, C. (1988). Term-weighting approaches in automatic text retrieval.
  Information Processing & Management, 24(5), 513–523.
Schubert and Rousseeuw, 2021: >-
  Schubert, E., & Rousseeuw, P. J. (2021). Fast and eager k-medoids clustering: O(k) runtime
  improvement of the PAM, CLARA, and CLARANS algorithms. Information Systems, 101, 101804.
Venables and Ripley, 2002: >-
  Venables, W. N., & Ripley, B. D. (2002). Modern applied statistics with S (4th ed.). Springer.
Ward, 1963: >-
  Ward, J. H. (1963). Hierarchical grouping to optimize an objective function. Journal of the
  American Statistical Association, 58(301), 236–244.
Zhang et al., 1996: >-
  Zhang, T., Ramakrishnan, R., & Livny, M. (1996). BIRCH: An efficient data clustering method for
  very large databases. ACM SIGMOD Record, 25(2), 103–114.
